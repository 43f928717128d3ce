package app

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKnownFault23ACrowdOfStatusLinesAsksForOneRefresh(t *testing.T) {
	a := newHome(t).app()
	var refreshes atomic.Int32
	var crowd sync.WaitGroup
	for range 240 {
		crowd.Go(func() {
			a.Glance(nil, func() error {
				refreshes.Add(1)
				return nil
			})
		})
	}
	crowd.Wait()
	assert.EqualValues(t, 1, refreshes.Load())
}
