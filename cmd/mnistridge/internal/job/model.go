package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/onnx"
	"github.com/mnistridge/mnistridge/solvers"
)

// loadModel reads a model's file, if it fits in memory.
func (j *Job) loadModel(path string) (*solvers.Model, error) {
	if err := j.checkModelSize(path); err != nil {
		return nil, err
	}
	model, err := modelfile.Load(path)
	if err != nil && IsONNX(path) && !errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is named as an ONNX file, which is for other runtimes; give the model's .npz file", path)
	}
	return model, err
}

// saveFitted writes a model as ONNX if the path ends in .onnx, and otherwise as a model file. With no path it
// does nothing. A model that float64 cannot score is kept as a model file, if that replaces no other.
func saveFitted(ctx context.Context, path string, model *solvers.Model) error {
	switch {
	case path == "":
		return nil
	case !IsONNX(path):
		return writeModel(ctx, path, model)
	}
	err := writeONNX(ctx, path, model)
	if !errors.Is(err, onnx.ErrPrecision) {
		return err
	}
	kept := path + ".npz"
	_, statErr := os.Lstat(kept)
	if isFree := errors.Is(statErr, fs.ErrNotExist); !isFree {
		return err
	}
	if writeErr := writeModel(ctx, kept, model); writeErr != nil {
		return err // the refusal is what the user must mend
	}
	return fmt.Errorf("the model is saved in %s, but %w", kept, err)
}

func writeModel(ctx context.Context, path string, model *solvers.Model) error {
	return writeFile(ctx, path, func(w io.Writer) error { return modelfile.Write(w, model) })
}
