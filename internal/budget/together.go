package budget

import (
	"cmp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// together runs steps at once, since DuckDB spends most of a small query planning it, on one core.
func together(steps ...func() error) error {
	errs := make([]error, len(steps))
	var running sync.WaitGroup
	for i, step := range steps {
		running.Go(func() { errs[i] = step() })
	}
	running.Wait()
	return cmp.Or(errs...)
}

// eachOf works on several pools at once, and keeps their order.
func eachOf[T any](plans []Plan, work func(i int, plan Plan) (T, error)) ([]T, error) {
	results := make([]T, len(plans))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, plan := range plans {
		group.Go(func() (err error) {
			results[i], err = work(i, plan)
			return err
		})
	}
	return results, group.Wait()
}
