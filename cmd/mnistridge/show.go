package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
)

func (a *app) showCommand() *cobra.Command {
	var top int
	c := &cobra.Command{
		Use:   "show MODEL",
		Short: "Show a model's settings, scores and weights, or what a sums file holds",
		Example: `  mnistridge show model.npz
  mnistridge show model.npz --top 100
  mnistridge show model.npz --json`,
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if top < 1 {
				return errors.New("--top must be 1 or more")
			}
			contents, err := a.job.Show(args[0])
			if err != nil {
				return err
			}
			return a.show(contents, func(p *printer) { p.contents(contents, top) })
		},
	}
	c.Flags().IntVar(&top, "top", 20, "list at most `N` features")
	a.jsonFlag(c)
	c.MarkFlagsMutuallyExclusive("top", "json")
	a.memoryFlag(c)
	return c
}

func (p *printer) contents(c *job.Contents, top int) {
	if c.Model == "" {
		p.field("sums", "%s", c.Precision)
	} else {
		p.field("model", "%s", strings.Join(describe(c.Recipe), ", "))
	}
	size := plural(len(c.Features), "feature")
	if c.Rows > 0 {
		size = plural(c.Rows, "row") + " × " + size
	}
	p.field("data", "%s, %s", size, describeOutputs(c.Classes, c.Targets, c.Label))
	if c.Classes != nil {
		p.field("classes", "%s", firstFew(classesOf(c)))
	}
	p.field("features", "%s", strings.Join(describeFeatures(c), ", "))
	p.encoding(c.Schema)
	p.reading(job.Reading{Ignored: c.Ignored})
	if c.Folds != "" {
		p.field("folds", "%s", c.Folds)
	}
	for _, score := range [][2]string{{"train", "train"}, {"held_out", "cv"}, {"test", "test"}} {
		if measures := c.Scores[score[0]]; measures["total"] > 0 {
			p.measures(score[1]+" error", measures, true)
		}
	}
	switch {
	case c.Conv > 0:
	case c.Weights != nil:
		p.byFeature(c, "Weights", c.Weights, top)
	case c.Means != nil:
		p.byFeature(c, "Class means", c.Means, top)
	default:
		p.field("names", "%s", firstFew(c.Features))
	}
}

// classesOf returns the classes' names, with their weights if those are known.
func classesOf(c *job.Contents) []string {
	names := slices.Clone(c.Classes)
	for k, weight := range c.ClassWeights {
		names[k] += fmt.Sprintf(" (%s)", strconv.FormatFloat(weight, 'g', 9, 64))
	}
	return names
}

func describeFeatures(c *job.Contents) []string {
	parts := []string{"scale " + c.Scale}
	if c.Order > 0 {
		parts = append(parts, fmt.Sprint("polynomial of order ", c.Order))
	}
	if c.Conv > 0 {
		parts = append(parts, "from convolutions")
	}
	return parts
}

// byFeature prints a number for each feature and output, the most influential features first.
func (p *printer) byFeature(c *job.Contents, title string, values [][]float64, top int) {
	if c.InInputUnits {
		title += ", in the inputs' own units"
	} else {
		title += ", on the features of the scaled inputs"
	}
	if c.Influences != nil {
		title += ". Influence is the most that one standard deviation moves " + whatMoves(c)
	}
	p.gap()
	p.line("%s.", title)

	columns := newOutputColumns(c, len(values[0]))
	rows := [][]string{slices.Concat([]string{"feature", "influence"}, columns.header())}
	ranking := c.Ranking()
	for _, j := range ranking[:min(top, len(ranking))] {
		var influence string
		if c.Influences != nil {
			influence = strconv.FormatFloat(c.Influences[j], 'g', 3, 64)
		}
		rows = append(rows, slices.Concat([]string{c.Features[j], influence}, columns.cells(values[j])))
	}
	if c.Intercepts != nil {
		rows = append(rows, slices.Concat([]string{"(intercept)", ""}, columns.cells(c.Intercepts)))
	}
	p.table(rows)
	if more := len(ranking) - top; more > 0 {
		p.gap()
		p.line("And %s; --top lists more, and --json all.", plural(more, "other feature"))
	}
}

func whatMoves(c *job.Contents) string {
	switch {
	case len(c.Targets) > 1:
		return "a target, in that target's standard deviations"
	case c.Classes == nil:
		return "a prediction"
	}
	return "a gap between classes"
}

// outputColumns are the names of a table's columns: one for each output if they are few, and else two for the extremes.
type outputColumns []string

const mostColumns = 10

func newOutputColumns(c *job.Contents, count int) outputColumns {
	names := slices.Concat(c.Classes, c.Targets)
	if len(names) != count { // they are pairs of classes
		names = nil
		for k := range count {
			names = append(names, fmt.Sprint("pair ", k+1))
		}
	}
	return names
}

func (names outputColumns) header() []string {
	if len(names) > mostColumns {
		return []string{"highest", "for", "lowest", "for"}
	}
	return names
}

func (names outputColumns) cells(values []float64) (cells []string) {
	digits := 6
	if len(names) > mostColumns/2 {
		digits = 3 // to fit the line
	}
	format := func(x float64) string { return strconv.FormatFloat(x, 'g', digits, 64) }
	if len(names) > mostColumns {
		highest, lowest := floats.MaxIdx(values), floats.MinIdx(values)
		return []string{format(values[highest]), names[highest], format(values[lowest]), names[lowest]}
	}
	for _, x := range values {
		cells = append(cells, format(x))
	}
	return cells
}
