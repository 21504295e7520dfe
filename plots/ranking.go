package plots

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/mnistridge/mnistridge/metrics"
)

// A ROC shows the share of the second of two classes that each threshold finds, against the share of the
// first that it takes by mistake. Rows that tie cross the threshold together, and so make a slope.
type ROC struct {
	Title  string
	Counts *metrics.Counts // with [metrics.KeepAUC], and rows of both classes
}

// WritePNG draws the figure.
func (r ROC) WritePNG(w io.Writer) error {
	negative, positive, err := twoClasses(r.Counts)
	if err != nil {
		return err
	}
	curve := trace{{0, 0}}
	for cut := range r.Counts.Cuts() {
		curve.extend(ratio(cut.FalsePositives, negative.Support), ratio(cut.TruePositives, positive.Support))
	}
	return ranking{
		title: r.Title, names: [2]string{"False positive rate", "True positive rate"},
		negative: negative, positive: positive,
		curve: curve, summary: fmt.Sprintf("AUC %.3f", r.Counts.AUC()),
		chance: [2]point{{0, 0}, {1, 1}}, chanceSummary: "chance",
	}.writePNG(w)
}

// A PrecisionRecall shows the precision and the recall of the second of two classes at each threshold. Each gain
// in recall is drawn level, at the precision that it ends with, since a slope would overstate it. The area
// under these steps is the average precision, as scikit-learn defines it.
type PrecisionRecall struct {
	Title  string
	Counts *metrics.Counts // with [metrics.KeepAUC], and rows of both classes
}

// WritePNG draws the figure.
func (p PrecisionRecall) WritePNG(w io.Writer) error {
	negative, positive, err := twoClasses(p.Counts)
	if err != nil {
		return err
	}
	curve, area := precisionSteps(p.Counts)
	prevalence := ratio(positive.Support, positive.Support+negative.Support)
	return ranking{
		title: p.Title, names: [2]string{"Recall", "Precision"},
		negative: negative, positive: positive,
		curve: curve, summary: fmt.Sprintf("average precision %#.3g", area),
		chance: [2]point{{0, prevalence}, {1, prevalence}}, chanceSummary: fmt.Sprintf("chance %#.3g", prevalence),
	}.writePNG(w)
}

// precisionSteps returns precision against recall, and the area under it.
func precisionSteps(counts *metrics.Counts) (curve trace, area float64) {
	var lastRecall float64
	for cut := range counts.Cuts() {
		recall := ratio(cut.TruePositives, counts.PerClass[1].Support)
		precision := ratio(cut.TruePositives, cut.TruePositives+cut.FalsePositives)
		curve.extend(lastRecall, precision)
		curve.extend(recall, precision)
		area += (recall - lastRecall) * precision
		lastRecall = recall
	}
	return curve, area
}

func twoClasses(counts *metrics.Counts) (negative, positive metrics.Class, err error) {
	if counts == nil || len(counts.Names()) != 2 {
		return negative, positive, errors.New("plots: a curve over thresholds needs the counts of two classes")
	}
	negative, positive = counts.PerClass[0], counts.PerClass[1]
	if negative.Support == 0 || positive.Support == 0 {
		err = errors.New("plots: a curve over thresholds needs rows of both classes")
	}
	return negative, positive, err
}

func ratio(part, whole int) float64 { return float64(part) / float64(whole) }

// A trace is a curve in the unit square, without the points that are too close together to tell apart.
type trace []point

func (t *trace) extend(x, y float64) {
	const resolution = 1.0 / 2000 // under half a pixel
	if n := len(*t); n > 0 {
		last := (*t)[n-1]
		if math.Abs(x-last.x) < resolution && math.Abs(y-last.y) < resolution {
			return
		}
	}
	*t = append(*t, point{x, y})
}

// unitScale returns an axis for shares, from 0 to 1.
func unitScale() scale { return scale{lo: -0.02, hi: 1.02} }

// A ranking is a figure of one curve over a classifier's thresholds, beside the line of a random order.
type ranking struct {
	title                  string
	names                  [2]string
	negative, positive     metrics.Class
	curve                  trace
	chance                 [2]point
	summary, chanceSummary string
}

func (r ranking) writePNG(w io.Writer) error {
	if len(r.curve) < 2 {
		return errors.New("plots: a curve over thresholds needs counts that were made with metrics.KeepAUC")
	}
	curvePen := pen(classColour(0))
	key := legend{
		{{name: r.summary, pen: &curvePen}, guideEntry(r.chanceSummary)},
		classEntries("Positive", r.positive),
		classEntries("Negative", r.negative),
	}
	l := layout{title: r.title, names: r.names, x: unitScale(), y: unitScale(), height: planeHeight, grid: true}
	a, err := l.draw(key)
	if err != nil {
		return err
	}
	key.draw(a)
	a.guide(r.chance[0], r.chance[1])
	line := make([]point, len(r.curve))
	for i, p := range r.curve {
		line[i] = a.place(p.x, p.y)
	}
	a.stroke(curvePen, line...)
	return a.writePNG(w)
}

// classEntries name a class, and count its rows.
func classEntries(role string, class metrics.Class) []entry {
	return []entry{{name: fmt.Sprintf("%s class (n = %d):", role, class.Support)}, {name: class.Name}}
}
