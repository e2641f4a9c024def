from ml.video.entry_points import is_entry_point as is_idr

__all__ = ["is_idr"]
