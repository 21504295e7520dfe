// Package remedy says what to do about an error on the command line. The libraries know no
// flags: they return typed errors in their own terms, and each file here knows one group of them.
package remedy

// Each finder returns the remedy for an error of its group, and otherwise nothing.
var finders = []func(error) string{forOptions, forFeatures, forFitting, forMemory}

// Explain returns an error's message, followed by its remedy if it has one.
func Explain(err error) string {
	for _, find := range finders {
		if remedy := find(err); remedy != "" {
			return err.Error() + "; " + remedy
		}
	}
	return err.Error()
}
