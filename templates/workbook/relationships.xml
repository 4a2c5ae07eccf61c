<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
{% for n in 1..=self.0.len() -%}
<Relationship Id="rId{{ n }}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet{{ n }}.xml"/>
{% endfor -%}
<Relationship Id="rId{{ self.0.len() + 1 }}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles" Target="styles.xml"/>
</Relationships>
