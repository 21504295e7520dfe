package remedy

import (
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
)

func TestEachFaultInASpecNamesItsFlag(t *testing.T) {
	for spec, want := range map[features.Spec]string{
		{Order: 9}:                   "lower --order",
		{Conv: 1 << 21}:              "give --conv",
		{Conv: 8, Patch: 40}:         "give --patch",
		{Patch: 3}:                   "only with --conv",
		{Deskew: true}:               "only with --conv",
		{Conv: 8, Order: 2}:          "leave out --order",
		{Conv: 8, Divisor: 2}:        "leave out --scale",
		{Conv: 8, Standardize: true}: "leave out --scale",
	} {
		_, err := spec.Fixed(datasets.Schema{Features: 64})
		if err == nil || strings.Contains(err.Error(), "--") || !strings.Contains(Explain(err), want) {
			t.Errorf("%+v: got %v, want no flag in it and a remedy with %q", spec, err, want)
		}
	}
}
