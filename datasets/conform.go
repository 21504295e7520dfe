package datasets

import (
	"context"
	"fmt"
	"iter"

	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/renumber"
)

// Conform returns a source's rows with their levels numbered as in another schema, such as a model's. Levels
// are matched by name or, unless that schema asks for exact text, by value or as look-alikes. One that the
// schema lacks becomes −1. If the columns do not [Schema.Match], reading the rows gives the error.
func Conform(source Source, like Schema) Source {
	if source == nil {
		return (*Memory)(nil)
	}
	schema := source.Schema()
	if !schema.HasCategories() && !like.HasCategories() {
		return source
	}
	if schema.Features != like.Features {
		err := fmt.Errorf("%s has %d features, but %s has %d", schema.Name, schema.Features, like.Name, like.Features)
		return &Memory{schema: schema, err: err}
	}
	if err := like.matchKinds(schema); err != nil {
		return &Memory{schema: schema, err: err}
	}
	plan := renumber.New(schema.Kinds, like.Kinds, like.ExactText())
	if plan == nil {
		return source
	}
	c := &conformed{source: source, schema: schema, plan: plan}
	c.schema.Kinds = make([]Kind, schema.Features)
	for j := range c.schema.Kinds {
		from, to := schema.Kind(j), like.Kind(j)
		if !to.Category {
			to.Gaps = from.Gaps || from.Category
		}
		c.schema.Kinds[j] = to
	}
	return c
}

type conformed struct {
	source Source
	schema Schema
	plan   renumber.Plan
}

func (c *conformed) Schema() Schema { return c.schema }

func (c *conformed) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		var buffer renumber.Buffer
		relay(ctx, c.source, yield, func(block Block, emit func(Block) error) error {
			for part := range block.Parts(limits.BatchRows(8 * c.schema.Features)) {
				part.X = c.plan.Apply(part.X, &buffer)
				if err := emit(part); err != nil {
					return err
				}
			}
			return nil
		})
	}
}
