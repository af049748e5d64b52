"""Running work on threads or a cluster, within the limits of the machine."""
