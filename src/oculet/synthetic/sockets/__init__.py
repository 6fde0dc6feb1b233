"""Single eyes, drawn from a morphable model of scanned eye regions. Their lids and sockets have true depth."""
