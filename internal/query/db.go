// Package query computes sums over the ledger with DuckDB. It is the only package that needs cgo.
//
// DuckDB never opens a ledger file. It would take the path for a glob, turn a bad value into NULL
// without a word, and read amounts through a double. Package ledger parses, and DuckDB adds up.
package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"drawdown/ledger"
)

// The database stays in memory, since a .duckdb file admits only one process.
// It neither downloads extensions nor spills into the working directory.
const settings = "?autoinstall_known_extensions=false&autoload_known_extensions=false&temp_directory="

// DB is a ledger, loaded for queries.
type DB struct {
	sql        *sql.DB
	standing   map[ledger.Key]*ledger.Line
	notes      []ledger.Record
	unreadable int
	empty      bool
	// exports is whether any row came from an export, and so may overlap a run.
	exports bool
}

// Open loads the ledger under dir as it is now.
func Open(ctx context.Context, dir string) (*DB, error) {
	contents, err := ledger.Read(dir)
	if err != nil {
		return nil, err
	}
	connector, err := duckdb.NewConnector(settings, nil)
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	db := &DB{sql: sql.OpenDB(connector), standing: contents.Standing}
	if err := db.load(ctx, contents); err != nil {
		return nil, errors.Join(fmt.Errorf("load the ledger: %w", err), db.Close())
	}
	return db, nil
}

// Close frees the database.
func (db *DB) Close() error { return db.sql.Close() }

// Empty reports whether the ledger has neither a record nor a line that might have been one.
func (db *DB) Empty() bool { return db.empty }

func (db *DB) load(ctx context.Context, contents *ledger.Contents) error {
	for _, bad := range contents.Bad {
		if !bad.CutShort {
			db.unreadable++
		}
	}
	db.empty = len(contents.Standing)+db.unreadable == 0
	var charges, runs []*ledger.Record
	for _, line := range contents.Standing {
		switch line.Kind {
		case ledger.KindCharge:
			charges = append(charges, &line.Record)
			db.exports = db.exports || slices.Contains(exportSources, line.Source)
		case ledger.KindRun:
			runs = append(runs, &line.Record)
		case ledger.KindSource, ledger.KindQuota:
			db.notes = append(db.notes, line.Record)
		}
	}
	conn, err := db.sql.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, chargeTable.create()+runTable.create()); err != nil {
		return err
	}
	return errors.Join(chargeTable.append(conn, charges), runTable.append(conn, runs))
}
