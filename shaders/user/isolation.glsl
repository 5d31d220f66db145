// Takes our macros away, and renames whatever the user's files declare under one of our names. Its text is made from
// those files, so an edit here has no effect.
