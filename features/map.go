package features

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Map turns inputs into features. Each field after Inputs is a stage. Rows pass through the stages
// in this order, and skip those that are zero.
type Map struct {
	Inputs   int
	Encoding Encoding
	Scaling  Scaling
	Order    int // of the polynomial
	Conv     *Convolution
}

// Check returns an error if the map is inconsistent or too large.
func (m Map) Check() error {
	if err := m.checkInputs(); err != nil {
		return err
	}
	inputs := m.Inputs
	for _, k := range kinds {
		if err := k.check(m, inputs); err != nil {
			return err
		}
		inputs = k.outputs(m, inputs)
	}
	return nil
}

func (m Map) checkInputs() error {
	if m.Inputs < 1 || m.Inputs > limits.MaxColumns {
		return fmt.Errorf("there are %d inputs, and the limit is from 1 to %d", m.Inputs, limits.MaxColumns)
	}
	return nil
}

// Expands reports whether the features are more than scaled inputs.
func (m Map) Expands() bool {
	for _, k := range kinds {
		if k.expansion(m) != nil {
			return true
		}
	}
	return false
}

// IsLinear reports whether the features are the encoded inputs, at most scaled.
func (m Map) IsLinear() bool {
	return !slices.ContainsFunc(kinds[slices.Index(kinds, &scaleKind)+1:], func(k *kind) bool { return k.of(m) != nil })
}

// Size returns the number of features. A polynomial's constant is not one.
func (m Map) Size() int {
	size := m.Inputs
	for _, k := range kinds {
		size = k.outputs(m, size)
	}
	return size
}

// Names returns the features' names, given the inputs'. Those default to x1, x2 and so on.
func (m Map) Names(inputs []string) []string { return m.Stages().Names(inputs) }

// Pending returns the scaling that [Map.Expand] leaves to its caller: all of it
// if no stage follows it, and otherwise none.
func (m Map) Pending() Scaling {
	if !m.IsLinear() {
		return Scaling{}
	}
	return m.Scaling
}

// Equal reports whether two maps give the same features.
func (m Map) Equal(other Map) bool {
	if m.Inputs != other.Inputs || !m.Encoding.Equal(other.Encoding) || !m.Scaling.equal(other.Scaling) {
		return false
	}
	// Only those two can be written in more than one way.
	m.Encoding, other.Encoding = Encoding{}, Encoding{}
	m.Scaling, other.Scaling = Scaling{}, Scaling{}
	return reflect.DeepEqual(m, other)
}

// Nests reports whether what [Map.Expand] returns for one of two maps begins what it returns for the other.
func (m Map) Nests(other Map) bool {
	if m.IsLinear() && other.IsLinear() {
		return m.Inputs == other.Inputs && m.Encoding.Equal(other.Encoding)
	}
	if m.Order > 0 && other.Order > 0 {
		m.Order = other.Order // the monomials of each order begin those of the next
	}
	return m.Equal(other)
}

// Clone returns a copy that shares no memory with m.
func (m Map) Clone() Map {
	for _, k := range kinds {
		if k.unshare != nil {
			k.unshare(&m)
		}
	}
	return m
}

// A Buffer is memory that [Map.Expand] uses again, for the same map. Its zero value is ready.
type Buffer stage.Buffer

// Expand returns the features of the rows x, but for any [Map.Pending] scaling. The rows' levels must
// be numbered as in the encoding. The features are valid until the buffer is used again. It may be nil.
func (m Map) Expand(e linalg.Engine, x linalg.View, buffer *Buffer) linalg.View {
	if !m.Expands() {
		return x
	}
	return m.Stages().Expand(e, x, (*stage.Buffer)(buffer))
}

// Expanded returns the rows of a source as [Map.Expand] gives them.
func (m Map) Expanded(e linalg.Engine, source datasets.Source) datasets.Source {
	return m.Stages().Expanded(e, m.Conform(source))
}

// Conform returns a source's rows with their levels numbered as the encoding has them. If the encoding
// has no stage to fill missing cells, as when only rows of no weight have any, they are filled here.
func (m Map) Conform(source datasets.Source) datasets.Source {
	if source == nil || source.Schema().Features != m.Inputs {
		return source
	}
	like := source.Schema()
	like.Name = "the feature map"
	like.Kinds = m.Encoding.Kinds(m.Inputs)
	source = datasets.Conform(source, like)
	if m.Encoding.IsPlain() && m.Encoding.Means != nil && source.Schema().HasGaps() {
		return stream.FillGaps(source, m.Encoding.Means)
	}
	return source
}
