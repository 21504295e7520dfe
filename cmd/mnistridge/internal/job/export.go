package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/modelfile"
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
	if err := j.checkModelSize(path); err != nil {
		return err
	}
	model, err := modelfile.Load(path)
	if err != nil {
		return explainONNX(path, err)
	}
	return writeONNX(ctx, file, model)
}

// writeModel writes a model as ONNX if the path ends in .onnx, and otherwise as a model file.
func writeModel(ctx context.Context, path string, model *solvers.Model) error {
	if hasExtension(path, ".onnx") {
		return writeONNX(ctx, path, model)
	}
	return writeFile(ctx, path, func(w io.Writer) error { return modelfile.Write(w, model) })
}

func writeONNX(ctx context.Context, path string, model *solvers.Model) error {
	return writeFile(ctx, path, func(w io.Writer) error { return onnx.Write(w, model) })
}

// checkExportable refuses, before any training, features that [writeModel] could not write to the path.
func checkExportable(path string, spec features.Spec) error {
	if hasExtension(path, ".onnx") && spec.Conv > 0 {
		return fmt.Errorf("%w; leave out --conv, or save the model as .npz", onnx.ErrConvolution)
	}
	return nil
}

// explainONNX returns the error from loading a model, or a plainer one if the file is an export.
func explainONNX(path string, err error) error {
	if hasExtension(path, ".onnx") && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is named as an ONNX file, which is for other runtimes; give the model's .npz file", path)
	}
	return err
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
