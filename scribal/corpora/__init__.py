"""From files to training data: layout -> manifest -> split -> cache."""
