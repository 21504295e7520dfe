package modelfile

import (
	"cmp"
	"io"
	"os"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/solvers"
)

// Save writes a model to a file, atomically.
func Save(path string, model *solvers.Model) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, model) })
}

// Write writes a model.
func Write(w io.Writer, model *solvers.Model) error {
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
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeModel(path, data)
}

// Decode reads a model from a file's bytes, such as those from go:embed.
func Decode(data []byte) (*solvers.Model, error) { return decodeModel("the model", data) }

func decodeModel(name string, data []byte) (*solvers.Model, error) {
	a, err := read(name, modelKind, data)
	if err != nil {
		return nil, err
	}
	p := solvers.Parameters{
		Method: a.Model, Rule: solvers.Rule(a.Rule), Schema: a.schema("the model"), Features: a.features(), Classes: a.arrays["classes"].Text,
		Weights: a.matrix("weights").View().T().Clone(), WeightsLow: a.matrix("weights_low").View().T().Clone(),
		Intercept: a.vector("intercept"), InterceptLow: a.vector("intercept_low"), Means: a.matrix("means"),
		MeansLow: a.matrix("means_low"), Factors: a.matrices("factors"), FactorsLow: a.matrices("factors_low"),
	}
	model, err := solvers.NewModel(p)
	if err = cmp.Or(a.err, err); err != nil {
		return nil, damaged(name, err)
	}
	return model, nil
}
