package table

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A recipe turns parsed rows into a block. The rows are parsed before it is known what their columns hold.
type recipe struct {
	features []int // those of the parsed ones that stay
	// values has, for each dictionary, what each code stands for: the number of a level or a class,
	// which is −1 for no label, or a number itself. It is nil for a column that is left out.
	values  [][]float64
	classes []string
	skipped int // rows with no label
}

func (f *File) newRecipe(features []ruling, classes ruling) *recipe {
	r := &recipe{values: make([][]float64, len(f.texts)), classes: classes.names, skipped: f.survey.unlabelled}
	for j, ruled := range features {
		if !ruled.verdict.LeavesOut() {
			r.features = append(r.features, j)
		}
	}
	for t, d := range f.texts {
		switch {
		case d.feature == roles.None:
			r.values[t] = f.placesOf(d, classes)
			for code, class := range r.values[t] {
				if class < 0 {
					r.skipped += d.entries[code].count
				}
			}
		case features[d.feature].verdict == roles.Category:
			r.values[t] = f.placesOf(d, features[d.feature])
		case features[d.feature].verdict == roles.Numeric:
			r.values[t] = f.numbersOf(d)
		default:
			*d = dictionary{column: d.column, feature: d.feature, closed: true}
		}
	}
	if l := f.folderLabel; l != nil {
		l.class = classes.joins.Name(l.class)
		if l.missing {
			r.skipped = f.survey.rows
		}
	}
	if f.keepsUnlabelled {
		r.skipped = 0
	}
	return r
}

// placesOf returns the place of each of a dictionary's spellings among a ruling's names, or −1.
func (f *File) placesOf(d *dictionary, r ruling) []float64 {
	names := make([]string, len(d.entries))
	for code, e := range d.entries {
		names[code] = r.joins.Name(f.nameOf(e.text))
	}
	places := make([]float64, len(names))
	for code, place := range indices.Of(names, r.names) {
		places[code] = float64(place)
	}
	return places
}

// numbersOf returns the number that each of a dictionary's spellings is, or NaN if it is missing.
func (f *File) numbersOf(d *dictionary) []float64 {
	numbers := make([]float64, len(d.entries))
	for code, e := range d.entries {
		numbers[code], _ = f.format.Number(e.text)
		if f.nameOf(e.text) == "" {
			numbers[code] = math.NaN()
		}
	}
	return numbers
}

// finishKept turns the rows that the survey kept into blocks.
func (f *File) finishKept() {
	f.kept = make([]datasets.Block, len(f.parsed))
	parallel.Team{Workers: f.opts.Threads}.For(len(f.parsed), func(n int) {
		f.kept[n] = f.finish(&f.parsed[n])
		f.parsed[n] = arrays{}
	})
	f.parsed = nil
}

// finish returns parsed rows as a block, in their own memory.
func (f *File) finish(a *arrays) datasets.Block {
	r := f.recipe
	labels := f.writeValues(a)
	if r.skipped > 0 {
		a.keepRows(func(i int) bool {
			if labels != nil {
				return labels[i] >= 0
			}
			return f.folderLabel == nil && !slices.ContainsFunc(a.targets[i*a.outputs:][:a.outputs], math.IsNaN)
		})
	}
	block := a.block(r.features)
	if labels != nil {
		block.Labels, block.Classes = labels[:a.rows], r.classes
	}
	if f.folderLabel != nil {
		f.folderLabel.fill(&block)
	}
	return block
}

// writeValues puts what the codes stand for into the features. It returns the class's codes, which become labels.
func (f *File) writeValues(a *arrays) (labels []int32) {
	var written []int // dictionaries
	for t, d := range f.texts {
		switch values := f.recipe.values[t]; {
		case d.feature == roles.None:
			labels = a.codes[t][:a.rows]
			for i, code := range labels {
				labels[i] = int32(values[code])
			}
		case values != nil:
			written = append(written, t)
		}
	}
	if written == nil {
		return labels
	}
	a.widen()
	const cachedRows = 256 // so that each column finds the rows in the cache
	for from := 0; from < a.rows; from += cachedRows {
		for _, t := range written {
			values, cells := f.recipe.values[t], a.floats[from*a.features+f.texts[t].feature:]
			for i, code := range a.codes[t][from:min(from+cachedRows, a.rows)] {
				cells[i*a.features] = values[code]
			}
		}
	}
	return labels
}
