package modelfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/atomicfile"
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
	a := archive.NewWriter(archive.ModelKind, p.Schema, p.Features, p.Classes)
	a.Model = p.Method
	a.Rule = string(p.Rule)
	a.Temperature = p.Temperature
	a.PutMatrix("weights", p.Weights.View().T())
	a.PutMatrix("weights_low", p.WeightsLow.View().T())
	a.PutVector("intercept", p.Intercept)
	a.PutVector("intercept_low", p.InterceptLow)
	a.PutMatrix("means", p.Means.View())
	a.PutMatrix("means_low", p.MeansLow.View())
	a.PutMatrices("factors", p.Factors)
	a.PutMatrices("factors_low", p.FactorsLow)
	putSummary(a, model.Summary())
	return a.Finish(w)
}

// Load reads a model from a file.
func Load(path string) (*solvers.Model, error) {
	r, err := archive.Open(path, archive.ModelKind)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readModel(r)
}

// Decode reads a model from a file's bytes, such as those from go:embed.
func Decode(data []byte) (*solvers.Model, error) {
	r, err := archive.NewReader("the model", archive.ModelKind, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return readModel(r)
}

func readModel(r *archive.Reader) (*solvers.Model, error) {
	p := solvers.Parameters{
		Method:   r.Model,
		Rule:     solvers.Rule(r.Rule),
		Schema:   r.Schema("the model"),
		Features: r.Features(),
		Classes:  r.Classes(),

		Temperature: r.Temperature,
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	size, outputs := p.Features.Size(), len(p.Classes)+len(p.Schema.Targets)
	scores, factors, err := p.Counts()
	if err != nil {
		return nil, r.Damaged(err)
	}
	p.Intercept = r.Numbers("intercept", scores)
	p.InterceptLow = r.Numbers("intercept_low", scores)
	p.Weights = r.Matrix("weights", size, scores).View().T().Clone()
	p.WeightsLow = r.Matrix("weights_low", size, scores).View().T().Clone()
	p.Means = r.Matrix("means", outputs, size)
	p.MeansLow = r.Matrix("means_low", outputs, size)
	p.Factors = r.Squares("factors", factors, size)
	p.FactorsLow = r.Squares("factors_low", factors, size)
	summary := readSummary(r, size, len(p.Schema.Targets))
	if err := r.Err(); err != nil {
		return nil, err
	}
	model, err := solvers.NewModel(p)
	if err == nil {
		model, err = model.WithSummary(summary)
	}
	if err != nil {
		return nil, r.Damaged(err)
	}
	return model, nil
}
