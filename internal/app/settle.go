package app

// Settlement is what a round of settling did.
type Settlement struct {
	// Reported counts charges that got the service's own figure, and Estimated those that got an estimate.
	Reported  int `json:"reported"`
	Estimated int `json:"estimated"`
	// Recovered counts charges of lost runs that were found in an agent's log.
	Recovered int `json:"recovered"`
	// Pending and Unpriced count the charges that are still unknown.
	Pending  int      `json:"pending"`
	Unpriced int      `json:"unpriced"`
	Warnings []string `json:"warnings"`
}
