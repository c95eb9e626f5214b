from minrisk.models.plans.completions import completions_terms as completions_terms
