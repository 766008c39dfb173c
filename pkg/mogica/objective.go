package mogica

import (
	"context"
	"errors"
	"fmt"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/scorefit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
)

// Objective says what a fit optimises.
type Objective string

const (
	// Likelihood is the mean log-density of the data.
	Likelihood Objective = ""
	// ScoreMatching (Hyvärinen, 2005) matches the slope of ln p_W to that of the whitened data's
	// log-density, which needs no normaliser. It is for FitEBM only, with a learned prior or a
	// given IMoG. Of a learned prior it fits only the weights. The components are those of Start,
	// or in a square fit those that Likelihood finds, or else three centred ones, which suit peaked sources.
	//
	// Tol and Progress then refer to that objective, and Progress only up to a constant. Status.Score is
	// still the mean log-density, found once at the end by Method, and is the only entry of Trace.
	// The model has no standard errors.
	ScoreMatching Objective = "score matching"
)

// checkObjective refuses an unknown objective, and options that score matching cannot honour.
func (o Options) checkObjective() error {
	_, independent := o.Prior.(*IMoG)
	switch {
	case o.Objective == Likelihood:
		return nil
	case o.Objective != ScoreMatching:
		return fmt.Errorf("option Objective is %q; it must be Likelihood or ScoreMatching", o.Objective)
	case o.Prior != nil && !independent:
		return errors.New("score matching needs an IMoG prior or a learned one; fit other priors by likelihood")
	case o.Time == TimeAlways:
		return errors.New("score matching does not use the order of the rows; leave out TimeAlways")
	}
	return nil
}

// matchScores is the fitter of ScoreMatching.
func matchScores(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if err := startFromSquareFit(ctx, &p, square.EBM{}); err != nil {
		return fit.Result{}, err
	}
	result := scorefit.Fit(ctx, p)
	result.Status.Trace = nil // conclude adds the log-likelihood, with which these values cannot be compared
	return result, nil
}
