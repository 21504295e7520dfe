package roles_test

import (
	"fmt"
	"testing"

	"github.com/mnistridge/mnistridge/internal/roles"
)

// The CSV reader's tests cover the rules. Here a format with names and no lines uses them.
func TestRolesNeedOnlyNames(t *testing.T) {
	training := roles.Header{File: "train", Names: []string{"a", "class", "w", "b"}}
	request := roles.Request{Weight: "W"}
	assigned, err := training.Assign(request)
	if got := fmt.Sprint(assigned.Features, assigned.Class, assigned.Weight, err); got != "[0 3] 1 2 <nil>" {
		t.Errorf("training: got %s", got)
	}

	like := roles.Request{Like: training.Schema(assigned, request).Layout}
	test := roles.Header{File: "test", Names: []string{"b", "extra", "A", "class"}}
	assigned, err = test.Assign(like)
	if got := fmt.Sprint(assigned.Features, assigned.Class, err); got != "[2 0] 3 <nil>" {
		t.Errorf("test: got %s", got)
	}

	short := roles.Header{File: "short", Names: []string{"b", "class"}}
	const want = `short: the training data's column "a" is missing; the header has "b", "class"`
	if _, err := short.Assign(like); fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
