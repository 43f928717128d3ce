package budget

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// together runs steps at once, since DuckDB spends most of a small query planning it, on one core.
func together(steps ...func() error) error {
	var group errgroup.Group
	for _, step := range steps {
		group.Go(step)
	}
	return group.Wait()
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
