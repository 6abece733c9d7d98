"""A pretrained encoder as a front end. It needs the extra ``soundscene[pretrained]``."""
