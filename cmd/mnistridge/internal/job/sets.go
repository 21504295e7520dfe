package job

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/mnist"
)

// Builtins are the names of the built-in data sets.
var Builtins = append(mnist.Names(), "iris", "wine", "blobs", "gaussians")

// openFolder opens a folder of IDX files.
func (j *Job) openFolder(name string, r role) (opened, error) {
	o, err := j.fromSet(mnist.Options{MaxMemory: int64(j.limit()), PreferTest: r != training}.Open(name))
	if test, ok := o.test.(*datasets.Memory); ok && test.All().Labels == nil && r != predicting {
		err = fmt.Errorf("the test images in %s have no labels; put their IDX file beside them", name)
	}
	return o, err
}

func (j *Job) cache() mnist.Cache {
	announced := false
	return mnist.Cache{Threads: j.Engine.Threads, Progress: func(file string, done, total int64) {
		if !announced {
			announced = true
			j.notef("fetching the data, which is needed only once")
		}
		if j.Progress != nil {
			j.Progress(file, done, total)
		}
	}}
}

func (j *Job) openBuiltin(ctx context.Context, name string) (opened, error) {
	switch name {
	case "iris":
		return opened{train: classic.Iris()}, nil
	case "wine":
		return opened{train: classic.Wine()}, nil
	case "gaussians":
		j.uses("seed")
		return opened{train: classic.Gaussians(j.Input.Seed)}, nil
	case "blobs":
		j.uses("seed")
		train, test := classic.Blobs(j.Input.Seed)
		return opened{train: train, test: test}, nil
	}
	return j.fromSet(j.cache().Load(ctx, name))
}

func (j *Job) fromSet(set *mnist.Set, err error) (o opened, _ error) {
	if err != nil {
		return o, err
	}
	j.closers = append(j.closers, set)
	j.held += set.Unpacked()
	if set.Train != nil {
		o.train, o.pixels = set.Train, set.Train.All().X.IsBytes()
	}
	if set.Test != nil {
		o.test = set.Test
	}
	return o, nil
}
