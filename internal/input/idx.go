package input

import (
	"context"
	"fmt"
	"strings"

	"github.com/mnistridge/mnistridge/datasets/mnist"
)

// idxFolder is a folder of IDX files.
var idxFolder = format{claims: func(p probe) bool { return p.folder }, open: openIDXFolder}

func openIDXFolder(_ context.Context, r *Reader, req request) (opened, error) {
	options := mnist.Options{MaxMemory: int64(r.MaxMemory.Less(r.Held)), PreferTest: req.purpose != Training}
	set, err := options.Open(req.name)
	if err != nil {
		return opened{}, err
	}
	o := opened{Data: r.keep(set), labels: ownLabels}
	if set.Test != nil && set.Test.All().Labels == nil && req.purpose != Predicting {
		return o, fmt.Errorf("the test images in %s have no labels; put their IDX file beside them", req.name)
	}
	return o, nil
}

// keep takes charge of a set, and returns its parts.
func (r *Reader) keep(set *mnist.Set) (data Data) {
	r.Opened = append(r.Opened, set)
	r.Held += set.Unpacked()
	if set.Train != nil {
		data.Train = set.Train
		data.Pixels = set.Train.All().X.IsUnsignedBytes()
	}
	if set.Test != nil {
		data.Test = set.Test
	}
	return data
}

// idxFile is one file of such a folder, which is refused. It is known by its first bytes or, as they may be gzipped,
// by its name.
var idxFile = format{
	claims: func(p probe) bool {
		return strings.HasPrefix(p.head, "\x00\x00\x08") || !p.missing && strings.HasSuffix(p.name, "-ubyte.gz")
	},
	open: func(_ context.Context, _ *Reader, req request) (opened, error) {
		return opened{}, fmt.Errorf("%s is an IDX file; give its folder instead", req.name)
	},
}
