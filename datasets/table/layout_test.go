package table

import (
	"encoding/json"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
)

func TestLike(t *testing.T) {
	layoutOf := func(text string, opts Options) *datasets.Layout {
		var layout datasets.Layout
		must(0, json.Unmarshal(must(json.Marshal(open(t, text, opts).Layout())), &layout))
		return &layout
	}
	named := layoutOf(",label,p0,p1\n0,u,1,2\n", Options{})
	targets := layoutOf("s,t,a\n1,2,3\n", Options{Label: []string{"t", "s"}, Regress: true})
	last := layoutOf("1,2,u\n", Options{})
	array := &datasets.Layout{Features: 2}
	score := func(like *datasets.Layout) Options { return Options{Like: like} }
	predict := func(like *datasets.Layout) Options { return Options{Like: like, LabelOptional: true} }
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{"p0,p1\n3,4\n", predict(named), "p0 p1|3 4"},
		{"p1,note,P0\n4,x,3\n", predict(named), "P0 p1|3 4"},
		{"label,p0,p1\n,3,4\n", predict(named), "p0 p1|3 4"},
		{"p0,p1,label\n3,4\n", predict(named), "p0 p1|3 4"},
		{"p0,label\n3,4\n", predict(named), `!"p1" is missing`},
		{"p1,p0,label\n4,3,v\n", score(named), "p0 p1|3 4>v"},
		{"p1,p0,class\n4,3,v\n", score(named), "p0 p1|3 4>v"},
		{"p0,p1\n3,4\n", score(named), `!"label" is missing`},
		{"v,3,4\n", score(named), "|3 4>v"},
		{"3,4\n", predict(named), "|3 4"},
		{"3,4\n", score(named), "!no label column"},
		{"3,4\n", Options{Like: named, Unlabelled: true}, "|3 4"},
		{"3,4,5,6\n", predict(named), "!the model has 2 features"},
		{"a,s,t\n3,1,2\n", score(targets), "a|3>[2 1]"},
		{"3,4,\n5,6,u\n7,8,\n9,9,\n", predict(last), "|3 4|5 6|7 8|9 9"},
		{"id,a,b\n9,3,4\n", Options{Like: last, LabelOptional: true, ID: "id"}, "a b|3 4#9"},
		{"label,a,b\n9,3,4\n", score(last), "!may be the label [Label]"},
		{"label,a,b\n9,3,4\n", Options{Like: last, Label: []string{"label"}}, "a b|3 4>9"},
		{"label,a,b\n9,3,4\n", score(array), "a b|3 4>9"},
		{"a,b\n3,4\n", predict(array), "a b|3 4"},
		{"3,4\n", predict(&datasets.Layout{Features: 1, Width: 2, FeatureAt: []int{2}}), "!damaged"},
	} {
		t.Run(c.text, func(t *testing.T) {
			got, err := read(c.text, c.opts)
			check(t, got, err, c.want)
		})
	}
}
