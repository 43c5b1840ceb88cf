from cpmi_fairseq.text.quantities import KnownQuantities, find_quantities


def unsupported_quantities(document, summary):
    known = KnownQuantities(document)
    return [quantity for quantity in find_quantities(summary) if quantity not in known]
