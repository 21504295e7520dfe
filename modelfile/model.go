package modelfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/solvers"
)

// Save writes a model to a file, atomically.
func Save(path string, model *solvers.Model) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, model) })
}

// Write writes a model.
func Write(w io.Writer, model *solvers.Model) error {
	if model == nil {
		return errors.New("there is no model to write")
	}
	p := model.Parameters()
	a := newArchive(modelKind, p.Schema, p.Features, p.Classes)
	a.Model, a.Rule = p.Method, string(p.Rule)
	a.putMatrix("weights", p.Weights.View().T())
	a.putMatrix("weights_low", p.WeightsLow.View().T())
	a.putVector("intercept", p.Intercept)
	a.putVector("intercept_low", p.InterceptLow)
	a.putMatrix("means", p.Means.View())
	a.putMatrix("means_low", p.MeansLow.View())
	a.putMatrices("factors", p.Factors)
	a.putMatrices("factors_low", p.FactorsLow)
	return a.write(w)
}

// Load reads a model from a file.
func Load(path string) (*solvers.Model, error) {
	r, err := openFile(path, modelKind)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.model()
}

// ModelSize returns the bytes of the arrays that [Load] would unpack, without unpacking them.
func ModelSize(path string) (size uint64, err error) {
	r, err := openFile(path, modelKind)
	if err != nil {
		return 0, err
	}
	defer r.close()
	for _, name := range r.Arrays {
		size += r.archive.Size(name)
	}
	return size, nil
}

// Decode reads a model from a file's bytes, such as those from go:embed.
func Decode(data []byte) (*solvers.Model, error) {
	r, err := newReader("the model", modelKind, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return r.model()
}

func (r *reader) model() (*solvers.Model, error) {
	p := solvers.Parameters{Method: r.Model, Rule: solvers.Rule(r.Rule)}
	p.Schema, p.Features, p.Classes = r.schema("the model"), r.features(), r.names("classes", limits.MaxClasses)
	if r.err != nil {
		return nil, damaged(r.name, r.err)
	}
	size, outputs := p.Features.Size(), p.Outputs()
	scores, factors := outputs, 0
	switch p.Method {
	case solvers.PairwiseName:
		scores = outputs * (outputs - 1) / 2
	case solvers.QDAName:
		factors = outputs
	}
	p.Intercept, p.InterceptLow = r.numbers("intercept", scores), r.numbers("intercept_low", scores)
	p.Weights = r.matrix("weights", size, scores).View().T().Clone()
	p.WeightsLow = r.matrix("weights_low", size, scores).View().T().Clone()
	p.Means, p.MeansLow = r.matrix("means", outputs, size), r.matrix("means_low", outputs, size)
	p.Factors, p.FactorsLow = r.squares("factors", factors, size), r.squares("factors_low", factors, size)
	if r.err != nil {
		return nil, damaged(r.name, r.err)
	}
	model, err := solvers.NewModel(p)
	if err != nil {
		return nil, damaged(r.name, err)
	}
	return model, nil
}
