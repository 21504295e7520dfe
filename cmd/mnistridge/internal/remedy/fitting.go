package remedy

import (
	"errors"

	"github.com/mnistridge/mnistridge/solvers"
)

func forFitting(err error) string {
	if unresolved, ok := errors.AsType[*solvers.UnresolvedError](err); ok {
		return forUnresolved(unresolved)
	}
	if singular, ok := errors.AsType[*solvers.SingularError](err); ok {
		return forSingular(singular)
	}
	return ""
}

func forUnresolved(err *solvers.UnresolvedError) string {
	switch {
	case err.Overflow:
		return "use --scale standard or a lower --order"
	case err.Lambda == 0:
		return "use a --lambda above 0"
	case err.Standard:
		return "use a larger --lambda or fewer features"
	}
	return "use --scale standard, a larger --lambda or fewer features"
}

func forSingular(err *solvers.SingularError) string {
	remedy := "add --reg, such as --reg 0.1"
	if err.Reg > 0 {
		remedy = "use a larger --reg, or --scale standard"
	}
	if err.Nearly {
		return "look for a wrong cell, leave the column out, or " + remedy
	}
	return remedy
}
