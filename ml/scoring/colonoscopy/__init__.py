"""From frame scores to landmarks and the Boston Bowel Preparation Scale."""
