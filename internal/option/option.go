// Package option ties an error to the options that may mend it. The error says what is wrong;
// a program with an interface of its own can add how those options are set there.
package option

// A Name stands for one of the options for reading or fitting data.
type Name string

// The options.
const (
	Label   Name = "Label"
	Labels  Name = "Labels"
	Columns Name = "Columns"
	Weight  Name = "Weight"
	ID      Name = "ID"
	Group   Name = "Group"
	Regress Name = "Regress"
	Header  Name = "Header"
	Decimal Name = "Decimal"
	Seed    Name = "Seed"

	Drop        Name = "Drop"
	Categorical Name = "Categorical"
	Classify    Name = "Classify"
	Missing     Name = "Missing"
	ExactText   Name = "ExactText"

	Test       Name = "Test"
	TestLabels Name = "TestLabels"

	// These are options that must be set alike for data that is read at different times.
	SameDrop        Name = "SameDrop"
	SameCategorical Name = "SameCategorical"
	SameLabel       Name = "SameLabel"
	SameColumns     Name = "SameColumns"

	// Changes to the settings of a fit.
	Standardize  Name = "Standardize"
	LowerOrder   Name = "LowerOrder"
	LargerLambda Name = "LargerLambda"
	SmallerEta   Name = "SmallerEta"
	PreciseSums  Name = "PreciseSums"
	FewerFolds   Name = "FewerFolds"
	Calibrate    Name = "Calibrate"

	RegInRange     Name = "RegInRange"
	EpsilonInRange Name = "EpsilonInRange"

	// JoinRows is no option, but giving rows in place of their sums, so that they follow the other sums.
	JoinRows Name = "JoinRows"
	// AsData is ExactText, set to say that a word is data like any other.
	AsData Name = "AsData"
	// MissingOrName is Missing, set to say whether NA is a name.
	MissingOrName Name = "MissingOrName"
)

// An Error is one that any of some options may mend.
type Error struct {
	error
	Options []Name
	// Alternative is set if the message already offers a remedy that needs no option.
	Alternative bool
}

func (e *Error) Unwrap() error { return e.error }

// Mends returns err, marked as one that any of the options may mend.
func Mends(err error, options ...Name) error { return &Error{error: err, Options: options} }

// AlsoMends is [Mends] for an error whose message offers another remedy.
func AlsoMends(err error, options ...Name) error {
	return &Error{error: err, Options: options, Alternative: true}
}
