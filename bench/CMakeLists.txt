# The benchmark library behind `spargo bench`.
