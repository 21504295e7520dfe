package plots

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"strconv"

	"gonum.org/v1/plot/text"
)

const (
	probabilityBins = 10
	// The bins' sizes have a strip below the frequencies. These are its depth and its tallest bar, on their axis.
	stripDepth   = 0.18
	stripTallest = 0.11
)

// A Reliability shows whether probabilities can be believed. In each of ten equal bins, it sets the mean
// probability of an event against how often the event happened, with Wilson's 95% interval and the bin's size.
type Reliability struct {
	Title string
	// XLabel and YLabel may say what the event is. Empty means "Predicted probability" and "Observed frequency".
	XLabel, YLabel string

	bins [probabilityBins]bin
	err  error // from the first bad row
}

// A bin sums the rows in one range of probability.
type bin struct {
	rows, events int
	expected     float64 // the sum of the probabilities
}

// Add records one row: the probability that was given to the event, and whether it happened.
func (r *Reliability) Add(probability float64, happened bool) {
	if isProbability := 0 <= probability && probability <= 1; !isProbability {
		if r.err == nil {
			r.err = fmt.Errorf("plots: %g is not a probability", probability)
		}
		return
	}
	b := &r.bins[min(int(probability*probabilityBins), probabilityBins-1)]
	b.rows++
	b.expected += probability
	if happened {
		b.events++
	}
}

// WritePNG draws the figure.
func (r Reliability) WritePNG(w io.Writer) error {
	if r.err != nil {
		return r.err
	}
	if r.largestBin() == 0 {
		return errors.New("plots: there are no probabilities")
	}
	colour, dot := classColour(0), classMarker(0, swatchRadius)
	key := legend{{
		{name: "a bin's mean", pen: new(pen(colour)), marker: &dot},
		{name: "95% interval", pen: new(pen(errorBarColour(colour)))},
		guideEntry("perfect calibration"),
		{name: "rows in the bin", region: func(_, _ int) rgba { return stripColour() }},
	}}
	names := [2]string{cmp.Or(r.XLabel, "Predicted probability"), cmp.Or(r.YLabel, "Observed frequency")}
	l := layout{title: r.Title, names: names, x: unitScale(), y: unitScale(), height: planeHeight, grid: true}
	l.y.lo -= stripDepth
	l.yTicks = unitScale().ticks(9)
	a, err := l.draw(key)
	if err != nil {
		return err
	}
	key.draw(a)
	r.drawSizes(a)
	a.guide(point{0, 0}, point{1, 1})
	var means []point
	for _, b := range r.bins {
		if b.rows > 0 {
			probability := b.expected / float64(b.rows)
			lo, hi := b.interval()
			a.errorBar(colour, probability, lo, hi)
			means = append(means, a.place(probability, ratio(b.events, b.rows)))
		}
	}
	a.stroke(pen(colour), means...)
	for _, p := range means {
		a.mark(dot, p)
	}
	return a.writePNG(w)
}

func (r Reliability) largestBin() (rows int) {
	for _, b := range r.bins {
		rows = max(rows, b.rows)
	}
	return rows
}

func stripColour() rgba { return mix(pale, grey, 0.3) }

// drawSizes draws a histogram of the bins' rows, in a strip of its own.
func (r Reliability) drawSizes(a axes) {
	strip := a.area
	strip.Min.Y = a.place(0, unitScale().lo).pixel().Y
	a.fill(strip, white)
	a.border(strip, ink)
	count := style{size: smallSize - 3, align: text.XCenter}
	largest := r.largestBin()
	for count.size > 10 && a.widest(count.size, strconv.Itoa(largest)) > strip.Dx()/(probabilityBins+1) {
		count.size--
	}
	for i, b := range r.bins {
		corner := a.place(ratio(i, probabilityBins), a.y.lo+stripTallest*ratio(b.rows, largest)).pixel()
		right := a.place(ratio(i+1, probabilityBins), 0).pixel().X
		bar := image.Rect(corner.X+1, corner.Y, right-1, strip.Max.Y)
		a.fill(bar, stripColour())
		a.write(strconv.Itoa(b.rows), at(centre(bar).X, bar.Min.Y-labelGap), count)
	}
}

// interval returns Wilson's 95% interval for the event's true frequency: those p for which the observed
// frequency of n rows is within z·√(p(1 − p)/n) of p.
func (b bin) interval() (lo, hi float64) {
	const z = 1.96
	n, events := float64(b.rows), float64(b.events)
	middle := (events + z*z/2) / (n + z*z)
	reach := z * math.Sqrt(events*(n-events)/n+z*z/4) / (n + z*z)
	return middle - reach, middle + reach
}
