package numpy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

// A labeller gives blocks their classes or targets from an array.
type labeller struct {
	converter
	regress bool
	labels  []int32
	index   classname.Index
	known   map[string]int32 // classes by stored bytes, so that each label is spelled once
	latest  [256]knownLabel  // by the first stored byte, which spares most looks in the map
}

type knownLabel struct {
	stored string
	class  int32
}

// checkLabelShape refuses an array that cannot hold classes, or else targets.
func checkLabelShape(a *array, regress bool) error {
	switch {
	case len(a.shape) > 2 || a.isText() && a.cols > 1:
		return fmt.Errorf("it has shape %v; save one label per row", a.shape)
	case regress && a.isText():
		return errors.New("it holds text, but regression needs numbers")
	case a.cols > limits.MaxClasses:
		return fmt.Errorf("it has %d columns, and the limit for classes or targets is %d", a.cols, limits.MaxClasses)
	}
	return nil
}

// label fills in the block that holds rows [from, to).
func (l *labeller) label(block *datasets.Block, from, to int) (err error) {
	if l.regress {
		if block.Targets, err = l.floats(from, to); err != nil {
			return err
		}
		if i := slices.IndexFunc(block.Targets.Data, finite.Not); i >= 0 {
			return errNotFinite(from + i/l.cols)
		}
		return nil
	}

	l.labels = slices.Grow(l.labels[:0], to-from)[:to-from]
	if l.cols == 1 {
		err = l.readNames(from, to)
	} else {
		err = l.readOneHot(from, to)
	}
	block.Labels = l.labels
	block.Classes = l.index.Names()
	return err
}

func errNotFinite(row int) error {
	return fmt.Errorf("row %d is NaN or infinite; drop that row or fill it in", row+1)
}

func (l *labeller) readOneHot(from, to int) error {
	values, err := l.floats(from, to)
	if err != nil {
		return err
	}
	for j := len(l.index.Names()); j < l.cols; j++ {
		if _, err := l.index.Add(strconv.Itoa(j)); err != nil {
			return err
		}
	}
	nonZero := func(x float64) bool { return x != 0 }
	for i := range l.labels {
		row := values.Row(i)
		hot := slices.IndexFunc(row, nonZero)
		if hot < 0 || row[hot] != 1 || slices.ContainsFunc(row[hot+1:], nonZero) {
			err := fmt.Errorf("row %d is not one-hot; save one class per row", from+i+1)
			return option.AlsoMends(err, option.Regress)
		}
		l.labels[i] = int32(hot)
	}
	return nil
}

func (l *labeller) readNames(from, to int) error {
	if l.known == nil {
		l.known = map[string]int32{}
	}
	data := l.arranged(from, to)
	for i := range l.labels {
		element := data[i*l.size:][:l.size]
		if latest := &l.latest[element[0]]; latest.stored == string(element) {
			l.labels[i] = latest.class
			continue
		}
		class, ok := l.known[string(element)]
		if !ok {
			name, err := l.spell(element, from+i)
			if err != nil {
				return err
			}
			class, err = l.index.Add(classname.Of(name))
			if errors.Is(err, limits.ErrTooManyClasses) {
				return option.Mends(err, option.Regress)
			} else if err != nil {
				return fmt.Errorf("row %d: %w", from+i+1, err)
			}
			stored := string(element)
			l.known[stored] = class
			l.latest[element[0]] = knownLabel{stored, class}
		}
		l.labels[i] = class
	}
	return nil
}

// spell returns the label that an element in native form stands for.
func (d dtype) spell(element []byte, row int) (string, error) {
	switch d.class {
	case classBool:
		if element[0] == 0 {
			return "False", nil
		}
		return "True", nil
	case classBytes:
		return trimLabel(string(element), row)
	case classUnicode:
		return trimLabel(string(cast[rune](element)), row)
	}
	// The largest integers would not survive float64.
	if d.size == 8 && d.class == classInt {
		return strconv.FormatInt(cast[int64](element)[0], 10), nil
	}
	if d.size == 8 && d.class == classUint {
		return strconv.FormatUint(cast[uint64](element)[0], 10), nil
	}

	var value [1]float64
	d.widen(value[:], element)
	if finite.Not(value[0]) {
		return "", errNotFinite(row)
	}
	bits := 64
	if d.class == classFloat && d.size < 8 && value[0] != math.Trunc(value[0]) {
		bits = 32 // "0.1", not "0.10000000149011612"
	}
	return strconv.FormatFloat(value[0], 'g', -1, bits), nil
}

func trimLabel(padded string, row int) (string, error) {
	label := strings.TrimSpace(strings.TrimRight(padded, "\x00"))
	if label == "" {
		return "", fmt.Errorf("row %d has an empty label; drop that row or fill it in", row+1)
	}
	if !utf8.ValidString(label) {
		const message = "row %d has a label that is not UTF-8; decode the labels to str and save them again"
		return "", fmt.Errorf(message, row+1)
	}
	return label, nil
}

// tallyAll reads every label, so that a bad one is refused before any work. It counts the rows in each class.
func (l *labeller) tallyAll(step int) (classname.Tally, error) {
	tally := classname.Tally{}
	var block datasets.Block
	for from := 0; from < l.rows; from += step {
		if err := l.label(&block, from, min(from+step, l.rows)); err != nil {
			return nil, err
		}
		stream.Tally(tally, block)
	}
	return tally, nil
}

// ReadLabels reads the labels of so many rows, for features that are kept elsewhere.
// They are as for [Options.Labels]. The block's X has no columns.
func ReadLabels(path string, rows int, regress bool) (datasets.Schema, datasets.Block, error) {
	f := &File{
		options:  Options{Regress: regress},
		schema:   datasets.Schema{Name: "the data", Rows: rows},
		features: &array{cols: 1, inPlace: true},
	}
	defer f.Close() //nolint:errcheck // it was only read
	block := datasets.Block{X: linalg.NewView[uint8](nil, rows, 0)}
	err := f.openLabels(path)
	if err == nil {
		err = f.newLabeller().label(&block, 0, rows)
		block.Targets = block.Targets.View().Clone() // they may be mapped
	}
	f.schema.Name = path
	return f.schema, block, err
}
