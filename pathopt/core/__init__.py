"""What every layer needs: errors, input checks, budgets and the means to write kernels."""
