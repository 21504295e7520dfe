package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// DefaultBudget is how long a [Suite] repeats each workload, unless it is told.
const DefaultBudget = 500 * time.Millisecond

// PeakName asks [Suite.Beside] for the CPU's peak.
const PeakName = "peak"

// A Suite times workloads. Each is named KIND/SHAPE, with a kind from [Kinds], as in
// "byte-gram/mnist", "cholesky/785" or "product/1000x64x10".
type Suite struct {
	Engine   linalg.Engine
	Names    []string // nil means a standard set
	Beside   []string // any of [Gonum], [Adapter] and [PeakName]
	Budget   time.Duration
	Progress func(name string, done, total int)
}

// A Report holds a suite's results. Peaks are in operations a second.
type Report struct {
	Kernel    string   `json:"kernel"`
	Threads   int      `json:"threads"`
	FloatPeak float64  `json:"float_peak,omitempty"`
	BytePeak  float64  `json:"byte_peak,omitempty"`
	Results   []Result `json:"results"`
}

// A Result is one workload's median time, by way of doing it.
type Result struct {
	Name       string             `json:"name"`
	Operations float64            `json:"operations,omitempty"`
	Bytes      bool               `json:"bytes,omitempty"`
	Float32    bool               `json:"float32,omitempty"`
	Seconds    map[string]float64 `json:"seconds"`
	Value      float64            `json:"value,omitempty"` // the objective reached, if there is one
}

// Peak returns the peak that a result's operations compare with.
func (r *Report) Peak(result Result) float64 {
	switch {
	case result.Bytes:
		return r.BytePeak
	case result.Float32:
		return 2 * r.FloatPeak // a vector has twice the lanes
	}
	return r.FloatPeak
}

var standard = []string{
	"byte-gram/mnist", "byte-gram/20000x1000", "gram/20000x784", "product/1024x1024x1024",
	"cholesky/785", "cholesky/2048", "solve/785x10", "ridge/mnist", "score/mnist", "sweep/blobs",
}

// Run times the workloads, one after another.
func (s Suite) Run(ctx context.Context) (_ *Report, err error) {
	for _, way := range s.Beside {
		if !slices.Contains([]string{Gonum, Adapter, PeakName, "none"}, way) {
			return nil, fmt.Errorf("there is nothing named %q to time; choose from gonum, adapter, peak and none", way)
		}
	}
	if len(s.Names) == 0 {
		s.Names = standard
	}
	report := &Report{Kernel: workers.Kernels(s.Engine).Name(), Threads: workers.Of(s.Engine).Size()}
	for i, name := range s.Names {
		if s.Progress != nil {
			s.Progress(name, i, len(s.Names))
		}
		result, err := s.time(ctx, name)
		if err != nil {
			return nil, err
		}
		report.Results = append(report.Results, result)
	}
	if !slices.Contains(s.Beside, PeakName) {
		return report, nil
	}
	report.FloatPeak, err = peak(ctx, s.Engine, floatTile)
	if err != nil {
		return report, err
	}
	report.BytePeak, err = peak(ctx, s.Engine, byteTile)
	return report, err
}

func (s Suite) time(ctx context.Context, name string) (Result, error) {
	w, err := prepare(ctx, s.Engine, name)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Name: name, Operations: w.operations, Seconds: map[string]float64{},
		Bytes: w.arithmetic == onBytes, Float32: w.arithmetic == inFloat32,
	}
	for _, way := range append([]string{Ours}, s.Beside...) {
		if w.ways[way] == nil {
			continue
		}
		once := func() (time.Duration, error) { return w.time(way) }
		elapsed, err := median(ctx, cmp.Or(s.Budget, DefaultBudget), once)
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", name, err)
		}
		result.Seconds[way] = elapsed.Seconds()
		result.Value = w.value
	}
	return result, nil
}
