{# The parts that the annotator's and the manager's screens share. editor/keys.py says why things come in twos. #}

{# A click on the text, which also ends every drag, is passed from label to label and so picks the highlighter up. #}
{% macro highlighter(name, label, colour, keys) %}
<View className="sk-highlighter">
  <Labels name="{{ name }}" toName="text">
    <Label value="{{ label }}" background="{{ colour }}" hotkey="{{ keys }}" html="{{ '<label for="sk-pick-up"><output id="sk-highlighter"></output></label>' | forceescape }}"/>
    <Label value="{{ label }}" background="{{ colour }}" hotkey="{{ keys }}" html="{{ '<output id="sk-pick-up"></output>Highlighter' | forceescape }}" selected="true"/>
  </Labels>
  <View className="sk-help sk-on"><Header value="Drag over words. To remove a highlight, click it and press Backspace."/></View>
  <View className="sk-help sk-off"><Header value="The highlighter is off. Click the text or press R, then drag."/></View>
</View>
{% endmacro %}

{# Undo can stop at the hidden choice. This field is required just then, and nobody can fill it in. #}
{% macro refuse_blank(control, message) %}
<View style="display: none" visibleWhen="choice-selected" whenTagName="{{ control }}" whenChoiceValue="{{ blank }}">
  <DateTime name="no_{{ control }}" toName="text" required="true" requiredMessage="{{ message }}"/>
</View>
{% endmacro %}

{# The editor listens to no key while the cursor is in a box. #}
{% macro text_box(name, placeholder) %}
<View className="sk-box">
  <TextArea name="{{ name }}" toName="text" rows="1" maxSubmissions="1" editable="true" placeholder="{{ placeholder }}"/>
  <View className="sk-help sk-typing"><Header value="Press Enter to leave the box, and then Ctrl+Enter to submit."/></View>
</View>
{% endmacro %}
