package features

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Spec asks for a feature map. Its zero value leaves the inputs as they are.
type Spec struct {
	// Divisor divides every input, unless it is zero.
	Divisor float64
	// Standardize gives each input mean 0 and standard deviation 1 on the training rows.
	Standardize bool
	// Order, unless it is zero, expands the scaled inputs into every product of
	// up to so many of them.
	Order int
	// Conv, unless it is zero, replaces a single-channel image with so many
	// features from a [Convolution]. It goes with none of the fields above.
	Conv int
	// Patch is the side of Conv's filters. Zero means [DefaultPatch].
	Patch int
	// Deskew straightens each image before Conv.
	Deskew bool
	// Seed picks Conv's filters.
	Seed uint32
}

// Learned reports whether the map depends on the training rows, beyond its [Encoding].
func (s Spec) Learned() bool { return s.Standardize || s.Conv > 0 }

// Fixed returns the part of the map that needs no rows to learn from. Its encoding has
// every level and gap that the schema allows, and no means.
func (s Spec) Fixed(schema datasets.Schema) (Map, error) {
	if schema.Features < 1 {
		return Map{}, fmt.Errorf("%s has no features", schema.Name)
	}
	m := Map{Inputs: schema.Features}
	for _, k := range kinds {
		if err := k.ask(&m, s, schema); err != nil {
			return Map{}, err
		}
		schema.Features = k.outputs(m, schema.Features)
	}
	return m, m.Check()
}

// Learn returns the map. It reads the rows only if the map depends on them.
func (s Spec) Learn(ctx context.Context, e linalg.Engine, data datasets.Source) (Map, error) {
	if data == nil {
		return Map{}, datasets.ErrNoData
	}
	m, err := s.Fixed(data.Schema())
	if err != nil {
		return m, err
	}
	encoding, err := LearnEncoding(ctx, e, data)
	if err != nil {
		return m, err
	}
	return s.Complete(ctx, e, m.WithEncoding(encoding), data)
}

// Complete is [Spec.Learn] for a map from [Spec.Fixed] that has been given its encoding.
func (s Spec) Complete(ctx context.Context, e linalg.Engine, m Map, data datasets.Source) (Map, error) {
	// Each stage learns from the outputs of those before it.
	data = m.Conform(data)
	inputs := data
	var learned []stage.Stage
	for _, k := range kinds {
		if k.learn != nil {
			if err := k.learn(ctx, e, &m, s, data); err != nil {
				return m, err
			}
		}
		if own := k.of(m); own != nil {
			learned = append(learned, own)
			data = stage.NewList(m.Inputs, learned).Expanded(e, inputs)
		}
		if k == &encodingKind && !m.Encoding.IsPlain() {
			data = m.numbersOf(e, inputs) // which are all that a scaling learns from
		}
	}
	return m, m.Check()
}

// A SpecError means that a field of a [Spec] is out of range for the data, or does not suit another field.
type SpecError struct {
	Field   string // the name of the field to change
	Related string // the name of the field that it does not suit, if there is one
	Problem string
}

func (e *SpecError) Error() string { return e.Problem }
