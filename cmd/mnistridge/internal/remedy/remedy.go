// Package remedy says what to do about an error on the command line. The libraries know no
// flags: they return typed errors in their own terms, and each file here knows one group of them.
package remedy

import (
	"errors"
	"strings"

	"github.com/mnistridge/mnistridge/internal/roles"
)

// Each finder returns the remedy for an error of its group, and otherwise nothing.
var finders = []func(error) string{forOptions, forFeatures, forFitting, forMemory}

// Explain returns an error's message, followed by its remedy if it has one.
func Explain(err error) string {
	if problems, ok := errors.AsType[*roles.Problems](err); ok {
		return strings.Replace(err.Error(), problems.Error(), problems.Explain(Explain), 1)
	}
	for _, find := range finders {
		if remedy := find(err); remedy != "" {
			return err.Error() + "; " + remedy
		}
	}
	return err.Error()
}
