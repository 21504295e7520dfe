package numpy

import (
	"math"
	"slices"
	"strings"
	"testing"
)

const threeRows = "../../datasets/npy/testdata/points.npy"

func TestClasses(t *testing.T) {
	for want, file := range map[string][]byte{
		"10 -2 10":                            encode("|i1", []int8{10, -2, 10}, 3, 1),
		"False True True":                     encode("|b1", []bool{false, true, true}, 3),
		"0.1 1 1073741824":                    encode(">f4", []float32{0.1, 1, 1 << 30}, 3),
		"0 0 2":                               encode("<f8", []float64{0, math.Copysign(0, -1), 2}, 3),
		"9007199254740992 9007199254740993 0": encode("<i8", []int64{1 << 53, 1<<53 + 1, 0}, 3),
		"18446744073709551615 0 0":            encode("<u8", []uint64{math.MaxUint64, 0, 0}, 3),
		"cat 1 1":                             encode("|S3", []byte("cat1\x00\x001.0"), 3),
		"é 猫犬 b":                              encode(">U2", []rune("é\x00猫犬 b"), 3),
		"1 0 1":                               encode("<f4 F", []float32{0, 1, 0, 1, 0, 1}, 3, 2),
	} {
		got := load(t, threeRows, Options{Labels: save(t, file)})
		if strings.Join(got.labels, " ") != want || got.targets != nil {
			t.Errorf("got %+v, want the labels %s", got, want)
		}
	}
}

func TestTargets(t *testing.T) {
	opts := Options{Labels: save(t, encode(">i2 F", []int16{1, 2, 3, -4, -5, -6}, 3, 2)), Regress: true}
	got := load(t, threeRows, opts)
	if !slices.Equal(got.targets, []float64{1, -4, 2, -5, 3, -6}) || got.labels != nil {
		t.Errorf("got %+v", got)
	}
	if names := open(t, threeRows, opts).Schema().Targets; !slices.Equal(names, []string{"target1", "target2"}) {
		t.Errorf("the targets are named %q", names)
	}
}

func TestBadLabels(t *testing.T) {
	for _, test := range []struct {
		file    []byte
		regress bool
		want    string
	}{
		{encode("|u1", []byte{1, 2}, 2), false, "has 3 rows but"},
		{encode("|u1", []byte{1, 2, 3}, 3, 1, 1), false, "one label per row"},
		{encode("|S1", []byte("abcdef"), 3, 2), false, "one label per row"},
		{encode("|S1", []byte("abc"), 3), true, "regression needs numbers"},
		{encode("|S1", []byte("a\x00c"), 3), false, "row 2 has an empty label"},
		{encode("|S1", []byte("ab\xe9"), 3), false, "not UTF-8"},
		{encode("<f8", []float64{1, math.NaN(), 1}, 3), false, "row 2 is NaN"},
		{encode("<f8", []float64{1, 1, 1, 1, 1, math.Inf(-1)}, 3, 2), true, "row 3 is NaN or infinite"},
		{encode("|u1", []byte{0, 1, 1, 1, 1, 0}, 3, 2), false, "row 2 is not one-hot"},
		{encode("|u1", []byte{0, 1, 1, 0, 0, 0}, 3, 2), false, "row 3 is not one-hot"},
		{encode("|u1", []byte{0, 2, 1, 0, 1, 0}, 3, 2), false, "row 1 is not one-hot"},
	} {
		labels := save(t, test.file)
		wantRefusal(t, threeRows, Options{Labels: labels, Regress: test.regress}, labels, test.want)
	}
}

func TestTargetsMistakenForClasses(t *testing.T) {
	values := make([]float64, 10_001)
	for i := range values {
		values[i] = float64(i) / 7
	}
	path := save(t, encode("<f8", values, len(values)))
	wantRefusal(t, path, Options{Labels: path}, "[Regress]", "more than 10000 classes")
}
