package features

import (
	"context"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/linalg"
)

// kinds lists every kind of stage, in the order in which rows pass through them.
var kinds = []*kind{
	&encodingKind,
	&scaleKind,
	&polynomialKind,
	&convolutionKind,
}

// A kind ties one kind of stage to its fields in a [Spec] and in a [Map]. Where a function takes inputs,
// that is the number of the stage's own.
type kind struct {
	// of returns the map's stage of this kind, or nil if it has none. [Map.Size] and [Map.Expands] call it
	// for every kind but scaling, so it should not allocate if there is none.
	of func(m Map) stage.Stage
	// ask sets what a spec decides with no rows. The schema's Features are the stage's inputs.
	ask func(m *Map, s Spec, schema datasets.Schema) error
	// learn sets what depends on the rows, beyond their encoding. It is nil if nothing can.
	learn func(ctx context.Context, e linalg.Engine, m *Map, s Spec, data datasets.Source) error
	// check returns an error if the fields are inconsistent or too large.
	check func(m Map, inputs int) error
	// store names what a file holds of the stage.
	store func(m *Map, inputs int, archive stage.Archive) error
	// unshare gives the map its own copy of the stage's memory. It is nil if there is none.
	unshare func(m *Map)
}

// expansion returns the map's stage of this kind if it has one, and that forms new features.
func (k *kind) expansion(m Map) stage.Stage {
	if k == &scaleKind {
		return nil
	}
	return k.of(m)
}

// outputs returns the number of columns after any stage of this kind, given the number before.
func (k *kind) outputs(m Map, inputs int) int {
	if s := k.expansion(m); s != nil {
		return s.Size(inputs)
	}
	return inputs
}

// Stages returns the map in the form that this module's solvers work with. Other programs have no need of it.
func (m Map) Stages() stage.List {
	var stages []stage.Stage
	for _, k := range kinds {
		if s := k.of(m); s != nil {
			stages = append(stages, s)
		}
	}
	return stage.NewList(m.Inputs, stages)
}

// Store writes the map to a file's archive, or else reads the rest of a map that has only its Inputs.
// It returns the map, which has passed [Map.Check]. It is for package modelfile.
func (m Map) Store(archive stage.Archive) (Map, error) {
	if err := m.checkInputs(); err != nil {
		return Map{}, err
	}
	// Each stage is checked before its size is trusted to bound the next one's arrays.
	inputs := m.Inputs
	for _, k := range kinds {
		if err := k.store(&m, inputs, archive); err != nil {
			return Map{}, err
		}
		if err := k.check(m, inputs); err != nil {
			return Map{}, err
		}
		inputs = k.outputs(m, inputs)
	}
	return m, nil
}
