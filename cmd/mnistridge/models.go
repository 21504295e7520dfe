package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/solvers"
)

// appliesTo has a test for each flag that only some methods have a use for.
var appliesTo = map[string]func(solvers.Descriptor) bool{
	"lambda":     hasSetting("Lambda"),
	"intercept":  hasSetting("Intercept"),
	"form":       hasSetting("Form"),
	"multiclass": hasSetting("Rule"),
	"reg":        hasSetting("Reg"),
	"eta":        hasSetting("Descent"),
	"epsilon":    hasSetting("Descent"),
	"max-iter":   hasSetting("Descent"),
	"regress":    func(method solvers.Descriptor) bool { return method.Regresses },
	"calibrate":  func(method solvers.Descriptor) bool { return !method.HasProbabilities() },
	"verify":     job.IsRidge,
}

func hasSetting(setting string) func(solvers.Descriptor) bool {
	return func(method solvers.Descriptor) bool { return slices.Contains(method.Takes, setting) }
}

// modelsWith names the methods to which a flag applies.
func modelsWith(flag string) string { return phrase.And(job.Models(appliesTo[flag])) }

func modelNames() string {
	return strings.Join(job.Models(func(solvers.Descriptor) bool { return true }), ", ")
}

// chooseMethod finds the method that --model names, and refuses the flags that do not apply to it.
func (a *app) chooseMethod(c *cobra.Command) error {
	methods := solvers.Methods()
	i := slices.IndexFunc(methods, func(method solvers.Descriptor) bool { return method.Name == a.model })
	if i < 0 {
		return fmt.Errorf("there is no model %q; choose from %s", a.model, modelNames())
	}
	a.settings.Method = methods[i]
	for _, flag := range slices.Sorted(maps.Keys(appliesTo)) {
		if c.Flags().Changed(flag) && !appliesTo[flag](methods[i]) {
			return fmt.Errorf("--%s does not apply to %s; it is for %s", flag, a.model, modelsWith(flag))
		}
	}
	return nil
}

func (a *app) checkModelFlags(c *cobra.Command) error {
	if err := a.chooseMethod(c); err != nil {
		return err
	}
	s, changed := &a.settings, c.Flags().Changed
	switch {
	case c.Name() != "cv" && max(len(s.Lambdas), len(s.Etas), len(s.Regs)) > 1:
		return errors.New("only cv takes a list of values for --lambda, --eta or --reg")
	case s.Etas != nil && s.Lambdas != nil:
		return errors.New("--lambda does not apply with --eta, since gradient descent has no penalty")
	case s.Etas != nil && slices.Min(s.Etas) <= 0:
		return errors.New("--eta must be positive")
	case changed("epsilon") && !s.Descends():
		return errors.New("--epsilon applies only to gradient descent; give --eta too")
	case changed("max-iter") && s.MaxIterations < 1, changed("order") && s.Features.Order < 1,
		changed("conv") && s.Features.Conv < 1, changed("patch") && s.Features.Patch < 1:
		return errors.New("--max-iter, --order, --conv and --patch must be 1 or more")
	case changed("class-weight") && a.classWeight != "balanced":
		return errors.New("--class-weight takes only the value balanced")
	}
	s.Balance = changed("class-weight")
	if changed("epsilon") {
		s.Epsilon = &a.epsilon
	}
	return nil
}
