package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/onnx"
	"github.com/mnistridge/mnistridge/solvers"
)

// Export writes a saved model to a file as ONNX.
func (j *Job) Export(ctx context.Context, path, file string) error {
	if file == "" {
		return errors.New("export needs a file to write; name it with -o FILE.onnx")
	}
	if hasExtension(file, ".npz") {
		return fmt.Errorf("export writes ONNX, and %s is named like a saved model; end its name with .onnx", file)
	}
	model, err := j.loadModel(path)
	if err != nil {
		return err
	}
	return writeONNX(ctx, file, model)
}

func writeONNX(ctx context.Context, path string, model *solvers.Model) error {
	return writeFile(ctx, path, func(w io.Writer) error { return onnx.Write(w, model) })
}

// checkExportable refuses, before any training, features that [saveFitted] could not write to the path.
func checkExportable(path string, spec features.Spec) error {
	if IsONNX(path) && spec.Conv > 0 {
		return fmt.Errorf("%w; leave out --conv, or save the model as .npz", onnx.ErrConvolution)
	}
	return nil
}

// IsONNX reports whether a file is named as ONNX.
func IsONNX(path string) bool { return hasExtension(path, ".onnx") }

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
