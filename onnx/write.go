package onnx

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/solvers"
)

var (
	// ErrConvolution is the error for a model with convolution features.
	ErrConvolution = errors.New("convolution features cannot be exported to ONNX")
	// ErrPrecision is wrapped by the error for a model that needs more digits than a graph has.
	ErrPrecision = errors.New("float64 cannot give this model's scores, so it cannot be exported to ONNX")
)

// Save writes a model to a file, atomically.
func Save(path string, model *solvers.Model) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, model) })
}

// Write writes a model. If the model is refused, nothing is written.
func Write(w io.Writer, model *solvers.Model) error {
	g, err := build(model)
	if err != nil {
		return err
	}
	file := encodeModel(g)
	if len(file) > math.MaxInt32 {
		return errors.New("the model is larger than the 2 GiB that an ONNX file can hold")
	}
	_, err = w.Write(file)
	return err
}

// An exporter builds the graph of one model.
type exporter struct {
	*graph
	model   solvers.Parameters
	summary solvers.Summary
}

// A scoring is the part of a graph that gives the scores.
type scoring struct {
	scores value
	// contrasts differ from a row's scores by a constant, and may hold their differences better.
	contrasts value
	// tie is how close two scores must be to count as equal.
	tie float64
}

// A method says how the models of one [solvers.Method] are scored.
type method struct {
	score func(*exporter, featureTable) (scoring, error)
	// logOdds turns scores into the logarithms of the classes' odds. It is nil if they need no change.
	logOdds func(*graph, value) value
}

var methods = map[string]method{
	"ridge":         {score: (*exporter).linearScores},
	"lda":           {score: (*exporter).linearScores},
	"softmax":       {score: (*exporter).linearScores},
	"sigmoid":       {score: (*exporter).linearScores, logOdds: logSigmoids},
	"pairwise":      {score: (*exporter).pairwiseScores},
	"nearest-means": {score: (*exporter).nearestScores},
	"qda":           {score: (*exporter).quadraticScores},
}

// build returns the graph of a model.
func build(model *solvers.Model) (*graph, error) {
	if model == nil {
		return nil, errors.New("there is no model to write")
	}
	method, known := methods[model.Method()]
	if !known {
		return nil, fmt.Errorf("%s models cannot be exported to ONNX", model.Method())
	}
	e := &exporter{graph: &graph{name: model.Method()}, model: model.Parameters(), summary: model.Summary()}
	if e.model.Features.Conv != nil {
		return nil, ErrConvolution
	}
	s, err := method.score(e, e.readTable())
	if err != nil {
		return nil, err
	}

	if e.model.Classes == nil {
		e.output("prediction", s.scores, doubleType, model.Outputs())
		e.describe("targets", e.model.Schema.Targets)
		return e.graph, nil
	}
	e.output("label", e.labels(s), stringType)
	e.output("scores", s.scores, doubleType, model.Outputs())
	if model.HasProbabilities() {
		e.output("probabilities", e.probabilities(method, s), doubleType, model.Outputs())
	}
	e.describe("classes", e.model.Classes)
	return e.graph, nil
}

// describe adds a list of names to the file's metadata, as JSON.
func (e *exporter) describe(key string, names []string) {
	text, _ := json.Marshal(names) // strings cannot fail
	e.metadata = append(e.metadata, property{key, string(text)})
}
