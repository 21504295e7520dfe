package remedy

import (
	"errors"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/sums"
)

// specRemedies is keyed by the Field and the Related field of a [features.SpecError].
var specRemedies = map[[2]string]string{
	{"Order"}:               "use a lower --order (--orders, in a sweep) or fewer --columns",
	{"Conv"}:                "give --conv a number in that range",
	{"Conv", "Height"}:      "or leave out --conv",
	{"Patch"}:               "give --patch a number in that range",
	{"Patch", "Conv"}:       "give --patch and --deskew only with --conv",
	{"Order", "Conv"}:       "leave out --order, or else --conv",
	{"Deskew", "Conv"}:      "give --patch and --deskew only with --conv",
	{"Divisor", "Conv"}:     "leave out --scale, or else --conv",
	{"Standardize", "Conv"}: "leave out --scale, or else --conv",
}

func forFeatures(err error) string {
	if errors.Is(err, sums.ErrOtherFeatures) {
		return "make the sums again with the same --scale and --order"
	}
	var spec *features.SpecError
	if errors.As(err, &spec) {
		return specRemedies[[2]string{spec.Field, spec.Related}]
	}
	return ""
}
