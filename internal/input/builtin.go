package input

import (
	"context"
	"slices"
	"sync"

	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/mnist"
	"github.com/mnistridge/mnistridge/internal/option"
)

// Builtins are the names of the built-in data sets.
var Builtins = append(mnist.Names(), "iris", "wine", "blobs", "gaussians")

// builtinSet is one of those. A path of the same name wins over it.
var builtinSet = format{
	claims: func(p probe) bool { return p.missing && slices.Contains(Builtins, p.name) },
	open: func(ctx context.Context, r *Reader, req request) (opened, error) {
		data, err := r.Builtin(ctx, req.name)
		return opened{Data: data, labels: ownLabels}, err
	},
}

// Builtin returns a built-in set as it is, whatever the options say of columns.
func (r *Reader) Builtin(ctx context.Context, name string) (Data, error) {
	switch name {
	case "iris":
		return Data{Train: classic.Iris()}, nil
	case "wine":
		return Data{Train: classic.Wine()}, nil
	case "gaussians":
		r.uses(option.Seed)
		return Data{Train: classic.Gaussians(r.Seed)}, nil
	case "blobs":
		r.uses(option.Seed)
		train, test := classic.Blobs(r.Seed)
		return Data{Train: train, Test: test}, nil
	}
	announce := sync.OnceFunc(func() { r.Note("fetching the data, which is needed only once") })
	cache := mnist.Cache{Threads: r.Threads, Progress: func(file string, done, total int64) {
		announce()
		if r.Fetching != nil {
			r.Fetching(file, done, total)
		}
	}}
	set, err := cache.Load(ctx, name)
	if err != nil {
		return Data{}, err
	}
	return r.keep(set), nil
}
