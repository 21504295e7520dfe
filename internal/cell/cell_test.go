package cell

import (
	"math"
	"testing"
)

func TestNumbersAsSpreadsheetsShowThem(t *testing.T) {
	point, comma, unsure := Format{'.', true}, Format{',', true}, Format{Point: '.'}
	none := math.NaN()
	for _, c := range []struct {
		format Format
		text   string
		want   float64
	}{
		{point, "$1,200.50", 1200.5}, {unsure, "$1,200.50", 1200.5}, {point, "12%", 0.12}, {point, "7.3 %", 0.073},
		{point, "-$5", -5}, {point, "$-5", -5}, {point, "($1,200)", -1200}, {point, "(2.5)", -2.5},
		{point, "1'200.5", 1200.5}, {point, "₹12,34,567", 1234567}, {unsure, "1,234,567", 1234567},
		{comma, "1.200,50 €", 1200.5}, {comma, "1\u202f200,5", 1200.5}, {comma, "−3,5%", -0.035},
		{point, "TRUE", 1}, {point, "1e3", 1000},

		{unsure, "1,234", none}, {point, "1,23", none}, {point, "0,123", none}, {point, "1,2345", none},
		{point, "(1)", none}, {point, "--5", none}, {point, "$", none}, {point, "%", none}, {point, "-", none},
		{point, "$.", none}, {point, "5 kg", none}, {point, "$5%", none}, {point, "2020-01-02", none},
		{comma, "192.168.100.100", none},
		{point, "1.2.3", none}, {point, "NaN", none}, {point, "0x10", none}, {point, "1e999", none}, {point, "", none},
	} {
		got, ok := c.format.Number(c.text)
		if ok == math.IsNaN(c.want) || ok && got != c.want {
			t.Errorf("%q under %q: got %v, %v; want %v", c.text, c.format.Point, got, ok, c.want)
		}
	}
}

func TestMissing(t *testing.T) {
	for _, text := range []string{"", "NA", "n/a", "NaN", "NULL", "?", "#N/A", "#DIV/0!", "#name?", "#WERT!"} {
		if !Missing(nil).Has(text) {
			t.Errorf("%q is not missing", text)
		}
	}
	for _, text := range []string{"None", "0", "-", "#ff0000", "#1 fan!", "nan1"} {
		if Missing(nil).Has(text) {
			t.Errorf("%q is missing", text)
		}
	}
	own := Missing{"none", "-999"}
	if !own.Has("") || !own.Has("None") || own.Has("NA") || !own.HasByValue("-999.0") || own.HasByValue("999") {
		t.Errorf("%q does not replace the usual spellings", own)
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"($1,200.50)", "1 200,5 €", "-12%", "1e5%"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x, ok := AnyNumber(text)
		if ok && (math.IsNaN(x) || math.IsInf(x, 0)) {
			t.Errorf("%q gives %v", text, x)
		}
		if mark, _ := Mark(text); mark != 0 && !ok {
			t.Errorf("%q has a decimal mark, and is no number", text)
		}
		IsInfinite(text)
	})
}
