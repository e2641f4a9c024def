// The strip under a key image: see key_images.py.
#import "theme.typ": *
#let caption = json("content.json")
#let unit = caption.width * 1pt / 640

// Viewers write over the bottom corners, so the strip's foot is empty.
#set page(width: caption.width * 1pt, height: calc.round(116 * unit.pt()) * 1pt, fill: black)
#set page(margin: (x: 14 * unit, top: 12 * unit, bottom: 0pt))
#set text(font: fonts, size: 15 * unit, fill: white)

#grid(
  columns: (auto, 1fr, auto), gutter: 12 * unit, align: horizon,
  text(size: 28 * unit, chip(caption.score)),
  stack(spacing: 10 * unit, text(size: 21 * unit, weight: "bold", caption.where), caption.what),
  box(fill: warning-fill, inset: 7 * unit, radius: 3 * unit, text(fill: warning-ink)[*Unverified*]),
)
#if caption.outline != none {
  align(center, block(above: 10 * unit, text(size: 13 * unit, fill: rgb(..caption.outline))[
    Outlined: content that hides the mucosa
  ]))
}
