// The summary image: see summary.py. Viewers write over the corners, hence the margins.
#import "theme.typ": *
#let summary = json("content.json")
#let red = tones.Inadequate
#let (status-fill, status-ink) = (
  "Not signed": (warning-fill, warning-ink),
  "Signed": (rgb("#e2eff1"), rgb("#0b6b78")), // not green, which would read as adequate
  "Withdrawn": (red, white),
).at(summary.status)

#set page(width: 1280pt, height: 928pt, margin: (x: 56pt, y: 52pt), fill: white)
#set text(font: fonts, size: 22pt, fill: ink)
#set block(spacing: 28pt)
#set par(spacing: 24pt)

#let small = text.with(size: 18pt, fill: quiet)
#let drawing(svg) = image(bytes(svg), format: "svg", width: 100%)

#let result() = [
  #grid(
    columns: (1fr, 360pt), gutter: 36pt, align: horizon,
    [
      #text(size: 64pt, weight: "bold", fill: tones.at(summary.verdict), summary.verdict)#summary.borderline

      #summary.reasons

      #v(8pt)
      #par(leading: 20pt, summary.figures.map(((label, value)) => box(
        stack(spacing: 12pt, small(label), text(size: 28pt, weight: "bold", value)),
      )).join(h(36pt, weak: true)))
    ],
    align(center, stack(spacing: 10pt, drawing(summary.diagram), small(summary.diagram_note))),
  )
  #if summary.gaps.len() > 0 {
    block(width: 100%, inset: 16pt, stroke: 2pt + warning-ink, text(size: 20pt)[
      *Part of the examination is missing.*
      #list(..summary.gaps.map(typed))
    ])
  }
  #if summary.timeline != none { drawing(summary.timeline) }
]

#let withdrawal() = block(inset: (y: 200pt), text(size: 52pt, weight: "bold", fill: red, summary.withdrawal))

#shrunk-to-fit[
  #align(center, text(size: 30pt, weight: "bold", summary.title))
  #block(width: 100%, inset: 18pt, radius: 6pt, fill: status-fill, grid(
    columns: (auto, 1fr), gutter: 24pt, align: horizon,
    text(size: 30pt, weight: "bold", fill: status-ink, summary.status),
    text(size: 20pt, fill: status-ink, typed(summary.standing)),
  ))
  #if "withdrawal" in summary { withdrawal() } else { result() }
  #align(center, small(summary.small_print))
]
