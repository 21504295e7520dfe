package remedy

import (
	"errors"
	"strings"

	"github.com/mnistridge/mnistridge/internal/input"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// optionRemedies says how each option is set.
var optionRemedies = map[option.Name]string{
	option.Standardize:    "use --scale standard",
	option.LowerOrder:     "use a lower --order",
	option.LargerLambda:   "use a larger --lambda",
	option.SmallerEta:     "use a smaller --eta",
	option.PreciseSums:    "sum their rows again with sums --precision double-double",
	option.FewerFolds:     "use --folds 10",
	option.Calibrate:      "train it with --calibrate",
	option.RegInRange:     "give --reg such a number",
	option.EpsilonInRange: "give --epsilon such a number",

	option.Label:           "name the label column with --label",
	option.Labels:          "give a file of labels with --labels, once for each DATA (--test-labels, for --test)",
	option.Columns:         "choose the features with --columns",
	option.Weight:          "name the column of weights with --weight",
	option.ID:              "name the column of identifiers with predict's --id",
	option.Group:           "name the column of groups with --group",
	option.Regress:         "pass --regress to predict numbers",
	option.Header:          "pass --header or --no-header",
	option.Decimal:         "give the decimal mark with --decimal point or --decimal comma",
	option.Drop:            "leave the column out with --drop",
	option.Categorical:     "make the column a category with --categorical",
	option.Classify:        "pass --classify if they are classes",
	option.Missing:         "list the spellings of a missing cell with --missing",
	option.MissingOrName:   `pass --missing NA if it is missing, or --missing "" if it is a class`,
	option.ExactText:       "pass --exact-text to keep them apart",
	option.AsData:          "pass --exact-text if it is data",
	option.JoinRows:        "give one part as rows, which then follow the sums",
	option.SameDrop:        "read them all with the column in --drop",
	option.SameCategorical: "all with it in --categorical",
	option.SameLabel:       "choose the same --label",
	option.SameColumns:     "the same --columns",
	option.Test:            "give the test rows with --test",
	option.TestLabels:      "give the test rows' labels with --test-labels",
}

func forOptions(err error) string {
	if errors.Is(err, input.ErrArchive) {
		return "sums serve only ridge train and sums"
	}
	mendable, ok := errors.AsType[*option.Error](err)
	if !ok {
		return ""
	}
	var remedies []string
	for _, name := range mendable.Options {
		remedies = append(remedies, optionRemedies[name])
	}
	if mendable.Alternative {
		return "or " + strings.Join(remedies, ", or ")
	}
	return strings.Join(remedies, ", or ")
}

// ExplainNote returns a reader's note, followed by the flag that changes what it assumed, if there is one.
func ExplainNote(note string) string {
	if strings.HasSuffix(note, roles.LastIsLabel) {
		return note + "; --label names another"
	}
	return note
}
