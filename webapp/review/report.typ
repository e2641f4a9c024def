// The signed report. Everything in `report` is plain data: see pdf.py.
#import "theme.typ": *
#let report = json("content.json")
#let tone = tones.at(report.verdict)

#set document(title: "Bowel preparation report")
#set page(paper: "a4", margin: (x: 18mm, y: 16mm))
#set text(font: fonts, size: 9.5pt, fill: ink)
#set par(spacing: 0.9em)
#show heading: set text(size: 10.5pt)
#show heading: set block(above: 1.7em, below: 0.8em)

#let small = text.with(size: 8pt, fill: quiet)
#let labelled(label, value) = stack(spacing: 5pt, small(label), value)
#let diagram = image(bytes(report.diagram), format: "svg", width: 52mm, alt: "Diagram of the colon")

#let body = [
  #grid(
    columns: (1fr, auto), align: (left + bottom, right + bottom),
    text(size: 17pt, weight: "bold")[Bowel preparation report],
    [#report.organisation \ #small(report.procedure)],
  )
  #line(length: 100%, stroke: 1.2pt + rgb("#0b6b78"))
  #v(4pt)
  #text(size: 13pt, weight: "bold", report.patient)

  #par(leading: 10pt, report.facts.map(fact => box(labelled(..fact))).join(h(20pt, weak: true)))
  #v(8pt)
  #block(width: 100%, inset: 12pt, stroke: (left: 4pt + tone, rest: 0.6pt + line-colour), grid(
    columns: (1fr, auto), gutter: 12pt, align: horizon,
    [
      #text(size: 18pt, weight: "bold", fill: tone, report.verdict)
      #if report.borderline [ #h(4pt) (borderline)]

      #report.reasons.join(" ")

      #if report.advice != "" { strong(report.advice) }
      #v(2pt)
      #stack(dir: ltr, spacing: 22pt, ..report.figures.map(((label, value)) => labelled(label, text(size: 12pt, weight: "bold", value))))
    ],
    if report.segments.len() > 0 { diagram },
  ))

  #if report.gaps.len() > 0 {
    block(width: 100%, inset: 10pt, fill: warning-fill, stroke: 0.6pt + warning-ink)[
      *Part of the examination is missing.*
      #if report.gaps_acknowledged [The signer has acknowledged this.]
      #list(..report.gaps.map(typed))
    ]
  }

  #if report.segments.len() > 0 [
    = #report.scale by segment
    #table(
      columns: (auto, auto, auto, auto, 1fr), align: horizon, inset: (x: 7pt, y: 5pt),
      stroke: (x, y) => (bottom: 0.6pt + line-colour),
      table.header(..("Segment", "Signed", "Automatic", "In the recording", "Basis").map(small)),
      ..report.segments.map(each => (each.name, chip(each.score), chip(each.automatic), each.span, each.rule)).flatten(),
    )
  ]

  = Review
  #grid(
    columns: (36mm, 1fr), row-gutter: 8pt,
    ..(
      ("Automatic result", report.automatic),
      ..if report.corrections.len() > 0 { report.corrections } else { (("Corrections", "None"),) },
    ).map(((label, value)) => (text(fill: quiet, label), typed(value))).flatten(),
  )

  #if report.pictures.len() > 0 [
    = Key images
    #grid(columns: (1fr,) * calc.max(6, report.pictures.len()), gutter: 4pt, ..report.pictures.map(each => stack(
      spacing: 4pt,
      box(fill: black, image(bytes(each.jpeg), width: 100%, height: 22mm, fit: "contain", alt: each.place + " at " + each.time)),
      grid(columns: 2, gutter: 4pt, align: horizon, chip(each.score), stack(spacing: 3pt, text(size: 8pt, each.place), small(each.time))),
    )))
    #small[The score under a picture is the model's, for that frame alone.]
  ]

  #v(14pt)
  #line(length: 100%, stroke: 0.6pt + line-colour)
  Signed electronically by #strong(report.signer) on #report.signed_at. Version #report.version.

  #if report.version > 1 [It replaces version #(report.version - 1). Reason: #typed(report.amendment_reason)]

  #small(report.small_print)
]

#shrunk-to-fit(body)
