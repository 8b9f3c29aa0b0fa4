package auditor

import (
	"context"
	"errors"
)

// Run audits the stacks. It returns an error only for bad options or a cancelled context:
// whatever cannot be read, by the context's deadline or at all, is in Report.Unchecked.
func Run(ctx context.Context, options Options) (*Report, error) {
	return nil, errors.New("not built yet")
}
